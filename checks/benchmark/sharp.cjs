// Prints sharp's best time for a file, and saves what it made: sharp.cjs OUT FILE IS_TRANSPARENT
const { readFileSync, writeFileSync } = require("node:fs");
const { basename, join } = require("node:path");
const sharp = require("sharp");

const [out, file, isTransparent] = process.argv.slice(2);

/** @type {(bytes: Buffer) => Promise<Buffer>} */
const admit = (bytes) => {
  const image = sharp(bytes).rotate().resize(2000, 2000, { fit: "inside", withoutEnlargement: true });
  return (isTransparent === "True" ? image.png() : image.jpeg({ quality: 90 })).toBuffer();
};

(async () => {
  sharp.cache(false);
  sharp.concurrency(require("node:os").availableParallelism());
  const bytes = readFileSync(file);
  let best = Infinity;
  for (let run = 0; run < 5; run++) {
    const start = performance.now();
    const result = await admit(bytes);
    best = Math.min(best, performance.now() - start);
    writeFileSync(join(out, basename(file)), result);
  }
  console.log(best);
})();
