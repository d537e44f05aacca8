// A worker that fetches, unpacks and compiles the large files. On the page's own thread, moving
// their 28 MB would hold up both the composer and the start.

async function open({ url, type, gzipped }) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  const packed = gzipped && !response.headers.has("Content-Encoding");
  // The response itself, where it will do: the browser keeps compiled code only for that.
  if (!packed && response.headers.get("Content-Type") === type) return response;
  const body = packed ? response.body.pipeThrough(new DecompressionStream("gzip")) : response.body;
  return new Response(body, { headers: { "Content-Type": type } });
}

postMessage("up");

onmessage = async ({ data: job, ports: [port] }) => {
  try {
    const response = await open(job);
    if (job.type === "application/wasm") {
      port.postMessage({ result: await WebAssembly.compileStreaming(response) });
    } else {
      // In the pieces in which it came: joining 16 MB would copy them all once more.
      const result = [];
      await response.body.pipeTo(new WritableStream({ write: (piece) => void result.push(piece) }));
      port.postMessage({ result }, [...new Set(result.map((piece) => piece.buffer))]);
    }
  } catch (error) {
    port.postMessage({ error: error.message });
  }
};
