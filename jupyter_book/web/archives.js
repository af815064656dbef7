// Downloads the runtime's gzipped archives. Cache Storage keeps them, whatever the server's headers.

// worker.js later replaces the global function.
const { fetch } = self;

// Returns a promise of each archive's content, by name. `onProgress` gets the downloaded fraction.
export function loadArchives(archives, base, onProgress) {
  const urls = Object.values(archives).map(({ path }) => new URL(path, base).href);
  const totalSize = Object.values(archives).reduce((sum, { size }) => sum + size, 0);
  const cache = openCache(base, urls).catch(() => null);  // A private window may have none.
  let loadedSize = 0;
  const countBytes = (size) => onProgress(Math.min(1, (loadedSize += size) / totalSize));
  return Object.fromEntries(Object.keys(archives).map((name, i) => [name, loadArchive(urls[i], cache, countBytes)]));
}

async function openCache(base, currentUrls) {
  const cache = await caches.open(`grid-to-adam:${new URL(".", base).pathname}`);
  for (const request of await cache.keys()) if (!currentUrls.includes(request.url)) await cache.delete(request);
  return cache;
}

async function loadArchive(url, cachePromise, countBytes) {
  const cache = await cachePromise, cached = await cache?.match(url);
  const response = cached ?? await fetch(url);
  if (!response.ok) throw new Error(`${url} returned status ${response.status}`);
  const chunks = [];
  const recorder = new TransformStream({
    transform(chunk, controller) {
      chunks.push(chunk);
      countBytes(chunk.length);
      controller.enqueue(chunk);
    },
  });
  // gzip has a checksum, so a damaged download throws here and is never cached.
  const content = await new Response(response.body.pipeThrough(recorder).pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
  if (!cached) cache?.put(url, new Response(new Blob(chunks))).catch(() => {});
  return content;
}
