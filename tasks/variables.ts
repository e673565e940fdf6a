// Harbor fills a task's templates from the host, which lets it ask for any secret. Here it gets only what is passed.

/** As in Harbor, a variable is a template only as a whole, and a header may hold several. */
const WHOLE = /^\$\{([^}:]+)(?::-(.*))?\}$/g;
const EMBEDDED = /\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}/g;

type Table = Record<string, string>;

/** Fills in one task's templates, and notes what they asked for. */
export class Variables {
  /** Those of the passed variables that the task names. */
  readonly used: Table = {};
  readonly missing = new Set<string>();
  readonly #passed: Map<string, string>;

  constructor(passed: Table) {
    this.#passed = new Map(Object.entries(passed));
  }

  env(table: Table): Table {
    return this.#fill(table, WHOLE);
  }

  headers(table: Table): Table {
    return this.#fill(table, EMBEDDED);
  }

  /** For a compose file, which the sandbox fills in. */
  namedIn(text: string): void {
    const words = new Set(text.match(/\w+/g));
    for (const [name, value] of this.#passed) if (words.has(name)) this.used[name] = value;
  }

  #fill(table: Table, template: RegExp): Table {
    const lookUp = (written: string, name: string, fallback: string | undefined): string => {
      const value = this.#passed.get(name);
      if (value !== undefined) this.used[name] = value;
      else if (fallback === undefined) this.missing.add(name);
      return value ?? fallback ?? written;
    };
    return Object.fromEntries(Object.entries(table).map(([name, value]) => [name, value.replace(template, lookUp)]));
  }
}
