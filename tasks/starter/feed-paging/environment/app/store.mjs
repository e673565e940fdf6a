/** Posts are `{ id, at, pinned, hidden }`. `id` is any unique text, and `at` a whole number of milliseconds, which can be 0 or less. */
export class Store {
  #posts = new Map();

  /** Adds a post, or replaces the one with its id. */
  put(post) {
    this.#posts.set(post.id, post);
  }

  remove(id) {
    this.#posts.delete(id);
  }

  all() {
    return [...this.#posts.values()];
  }
}
