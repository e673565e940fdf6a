import type Docker from "dockerode";
import { messageOf } from "../../support/errors.ts";
import { type Lease, Sharing } from "../sharing.ts";
import type { Environment } from "../types.ts";
import { outputOf } from "./engine.ts";

/** Any image will do for asking: NVIDIA's toolkit puts `nvidia-smi` into it. */
export const PROBE_IMAGE = "debian:bookworm-slim";

type Wanted = NonNullable<Environment["gpus"]>;

/** The GPUs that the engine can give a container. */
export class Gpus {
  readonly #models = new Map<string, string>();
  readonly #sharing = new Sharing<string>();
  #reason = "";

  /** `listing` is what `nvidia-smi -L` prints. */
  constructor(listing = "") {
    for (const [, model = "", id = ""] of listing.matchAll(/^GPU \d+: (.*) \(UUID: (.*)\)/gm))
      this.#models.set(id, model);
    if (this.#models.size === 0) this.#reason = listing.trim().slice(-200);
  }

  static async find(docker: Docker, image: Promise<{ Id: string }>): Promise<Gpus> {
    const HostConfig = {
      NetworkMode: "none",
      DeviceRequests: [{ Driver: "nvidia", Count: -1, Capabilities: [["gpu"]] }],
    };
    const listing = image.then(({ Id }) =>
      outputOf(docker, { Image: Id, Entrypoint: ["nvidia-smi", "-L"], HostConfig }),
    );
    return new Gpus(await listing.catch(messageOf));
  }

  refusal(wanted: Wanted): string | undefined {
    const { count, types } = wanted;
    if (this.#fitting(wanted).length >= count) return undefined;
    const asked = `${count} GPU${count === 1 ? "" : "s"}${types.length > 0 ? ` of type ${types.join(" or ")}` : ""}`;
    const there = [...this.#models.values()].join(", ") || `none${this.#reason && ` (${this.#reason})`}`;
    return `it needs ${asked}, and the engine has ${there}`;
  }

  /** Trials share GPUs when there are too few. */
  lease(wanted: Wanted): Lease<string> {
    return this.#sharing.lease(this.#fitting(wanted), wanted.count);
  }

  /** By whole words, so that "A10" is not taken for "NVIDIA A100-SXM4-80GB", and "a100-80gb" is. */
  #fitting({ types }: Wanted): string[] {
    const wordsOf = (name: string): string[] => name.toLowerCase().match(/[a-z\d]+/g) ?? [];
    const fits = (model: string, type: string): boolean =>
      type.toLowerCase() === "any" || wordsOf(type).every((word) => wordsOf(model).includes(word));
    return [...this.#models]
      .filter(([, model]) => types.length === 0 || types.some((type) => fits(model, type)))
      .map(([id]) => id);
  }
}
