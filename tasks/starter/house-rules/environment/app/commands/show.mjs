export function run(bookmarks, args) {
  if (args.length !== 1) return 64;
  const bookmark = bookmarks.get(args[0].toLowerCase());
  if (!bookmark) return 66;
  console.log(bookmark.url);
}
