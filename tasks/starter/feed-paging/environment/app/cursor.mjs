export const encode = (post) => btoa(`${post.at}:${post.id}`);

export function decode(cursor) {
  const [at, id] = atob(cursor).split(":");
  return { at: Number(at), id };
}
