// Calls all four services with nothing but the contracts: node client.js PROTOS_FOLDER QUERY
const { promisify } = require("node:util");
const grpc = require("@grpc/grpc-js");
const loader = require("@grpc/proto-loader");

const [protos, query] = process.argv.slice(2);
const { DEEPCUTS_ADDRESS = "127.0.0.1:7700", DEEPCUTS_TOKEN } = process.env;
// An answer may be larger than gRPC's default limit of 4 MiB.
const OPTIONS = { "grpc.max_receive_message_length": -1, "grpc.enable_http_proxy": 0 };

async function call(packageName, service, method, request) {
  const file = `deepcuts/${packageName}/v1/${packageName}.proto`;
  const definition = loader.loadSync(file, { includeDirs: [protos], defaults: true, enums: String, longs: String });
  const Stub = grpc.loadPackageDefinition(definition).deepcuts[packageName].v1[service];
  const address = process.env[`DEEPCUTS_${packageName.toUpperCase()}_ADDRESS`] || DEEPCUTS_ADDRESS;
  // A real back end keeps its stubs, and with them its connections.
  const stub = new Stub(address, grpc.credentials.createInsecure(), OPTIONS);
  const metadata = new grpc.Metadata();
  if (DEEPCUTS_TOKEN) metadata.set("authorization", `Bearer ${DEEPCUTS_TOKEN}`);
  try {
    return await promisify(stub[method].bind(stub))(request, metadata, { deadline: Date.now() + 30_000 });
  } finally {
    stub.close();
  }
}

async function main() {
  const { tracks } = await call("tag_graph", "TagGraphService", "SearchTracks", { query });
  if (!tracks.length) throw new Error(`no track matches "${query}"`);
  const seed = tracks[0].trackId;
  const { track } = await call("tag_graph", "TagGraphService", "GetTrack", { trackId: seed });
  const tags = track.tags.slice(0, 5).map(({ tag }) => tag);
  const { recommendations } = await call("recommender", "RecommenderService", "Recommend", {
    seeds: [{ trackId: seed }],
  });
  const recommended = recommendations.map(({ track }) => track.trackId);
  const { scores } = await call("evaluation", "EvaluationService", "ScorePlaylists", {
    playlists: [{ trackIds: [seed, ...recommended] }],
  });
  const { predictions } = await call("language", "LanguageService", "PredictLanguages", {
    songs: [{ title: "Ich will nicht nach Hause gehen" }],
  });
  console.log(JSON.stringify({ seed, tags, recommended, score: scores[0], language: predictions[0].language }));
}

main().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
