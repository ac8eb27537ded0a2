ObjC.import("AppKit");

function run([wanted]) {
  const board = $.NSPasteboard.generalPasteboard;
  const identifiers = {
    "text/uri-list": "public.file-url",
    "image/png": "public.png",
    "image/jpeg": "public.jpeg",
    "image/tiff": "public.tiff",
    "text/plain": "public.utf8-plain-text",
  };
  if (!wanted) {
    const offered = ObjC.deepUnwrap(board.types) || [];
    return Object.keys(identifiers)
      .filter((type) => offered.includes(identifiers[type]))
      .join("\n");
  }
  if (wanted !== "text/uri-list") {
    return board.dataForType(identifiers[wanted]).base64EncodedStringWithOptions(0).js;
  }
  // Finder offers references to files, which must be turned into their paths.
  const urls = board.readObjectsForClassesOptions($([$.NSURL]), $({})).js;
  const list = urls.map((url) => url.filePathURL.absoluteString.js).join("\n");
  return $(list).dataUsingEncoding($.NSUTF8StringEncoding).base64EncodedStringWithOptions(0).js;
}
