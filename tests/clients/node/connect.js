// Calls all four services over HTTP with a Connect client: node connect.js DESCRIPTORS URL QUERY [json|binary]
// `buf build protos -o DESCRIPTORS` writes the descriptors.
const { readFileSync } = require("node:fs");
const { createFileRegistry, fromBinary } = require("@bufbuild/protobuf");
const { FileDescriptorSetSchema } = require("@bufbuild/protobuf/wkt");
const { Code, createClient } = require("@connectrpc/connect");
const { compressionGzip, createConnectTransport } = require("@connectrpc/connect-node");

const [descriptors, baseUrl, query, format = "json"] = process.argv.slice(2);
const { DEEPCUTS_TOKEN } = process.env;

const registry = createFileRegistry(fromBinary(FileDescriptorSetSchema, readFileSync(descriptors)));
const authorize = (next) => (request) => {
  if (DEEPCUTS_TOKEN) request.header.set("authorization", `Bearer ${DEEPCUTS_TOKEN}`);
  return next(request);
};
const transport = createConnectTransport({
  baseUrl,
  httpVersion: "1.1",
  useBinaryFormat: format === "binary",
  sendCompression: compressionGzip,
  defaultTimeoutMs: 30_000,
  interceptors: [authorize],
});
const service = (name) => createClient(registry.getService(`deepcuts.${name}Service`), transport);

async function main() {
  const { tracks } = await service("tag_graph.v1.TagGraph").searchTracks({ query });
  if (!tracks.length) throw new Error(`no track matches "${query}"`);
  const seed = tracks[0].trackId;
  const { recommendations } = await service("recommender.v1.Recommender").recommend({
    seeds: [{ kind: { case: "trackId", value: seed } }],
    pageSize: 200,
  });
  const recommended = recommendations.map(({ track }) => track.trackId);
  const { scores } = await service("evaluation.v1.Evaluation").scorePlaylists({
    playlists: [{ trackIds: [seed, ...recommended] }],
  });
  const { predictions } = await service("language.v1.Language").predictLanguages({
    songs: [{ title: "Ich will nicht nach Hause gehen" }],
  });
  const score = scores[0].coListenScore;
  console.log(JSON.stringify({ seed, recommended, score, language: predictions[0].language }));
}

main().catch((error) => {
  console.error(error.code in Code ? `${Code[error.code]}: ${error.rawMessage}` : error.message);
  process.exitCode = 1;
});
