import { PremiseError } from '#lib/platform/errors.js';

const KiB = 1024;
const MiB = 1024 * KiB;

/** Every stated limit. docs/limits.md explains them. */
export const limits = {
  /** One input, output, result or file. */
  payloadBytes: 8 * MiB,
  /** All the files of one run. */
  filesBytes: 16 * MiB,
  files: 1_000,
  /** One gRPC request or HTTP body, which has room for an input, a plan and files at their limits. */
  requestBytes: 32 * MiB,
  /** The items of all the lists in one HTTP body, besides those in users' own JSON. */
  httpListItems: 1_000_000,
  /** All the content of one run. */
  runBytes: 64 * MiB,
  /** Lists and objects inside one another, in a payload or a plan. */
  nesting: 64,
  yamlPlanBytes: 128 * KiB,
  jsonPlanBytes: 2 * MiB,
  planSteps: 10_000,
  planAssumptions: 64,
  /** The links from a step to one that it needs, in a whole plan. */
  planDependencies: 200_000,
  /** The different output schemas of one plan, and their size together. */
  planSchemas: 64,
  planSchemaBytes: 64 * KiB,
  /** One JSON Schema. */
  schemaBytes: 256 * KiB,
  /** A regular expression, with its counted repeats written out. */
  patternChars: 10_000,
  expressionChars: 4_096,
  /** The work that one condition or template may do. */
  expressionCost: 1_000_000,
  fanOutItems: 10_000,
  /** Work orders of one run that are open at once. */
  openOrders: 256,
  /** Past this many in a whole run, each child keeps only one open. */
  treeOrders: 1_024,
  /** Levels of children. */
  depth: 8,
  /** The children and questions that one work order may start. */
  awaits: 1_000,
  handoffs: 100,
  /** The resources of one step, and the effects of one proposal. */
  resources: 64,
  proposedEffects: 1_000,
  /** The different names that are observed in one run. */
  observations: 256,
  /** The memories, beliefs and results that one run cites, or that its conditions read. */
  runPremises: 10_000,
  /** The nodes in one answer of `why` or `impact`. */
  chainNodes: 2_000,
  runEvents: 200_000,
  retries: 100,
  repairs: 20,
  /** The records of one request, and what one of them may cite. */
  memoryDrafts: 1_000,
  memoryCitations: 1_000,
  /** The readings of one request, and the values of one reading. */
  readings: 10_000,
  readingValues: 256,
  /** Leaves room for a time, in the ids that are made from a series' name. */
  seriesChars: 200,
  queryChars: 8_192,
  /** The text of an error, past which it is cut. */
  detailChars: 4_096,
  /** A submit key or a subject. */
  keyChars: 256,
  fileNameChars: 4_096,
  /** How far a run's priority may be from 0. */
  priority: 100,
  /** Those that one call of `http.get` or `http.post` follows. */
  redirects: 5,
  credentialChars: 8_192,
  calculatorChars: 1_000,
  /** Above or below the line of any fraction along the way. */
  calculatorDigits: 2_000,
  /** The types of a PDDL domain, the parameters of an action, and its preconditions and effects together. */
  pddlParts: 1_000,
  pddlCost: 1_000_000_000,
  /** The actions of a problem with objects in place of parameters, and all their arguments, conditions and effects. */
  pddlGroundSize: 4_000_000,
  /** What a tool may ask for, which leaves its step time to report. */
  pddlSearchMs: 540_000,
  pddlSearchBytes: 1024 * MiB,
  /** The threads in which one worker's tools compute, and the objects of each. */
  toolThreads: 4,
  toolHeapBytes: 1024 * MiB,
  /** The results of one call of `documents.search` or `web.search`, and the text of one from the web. */
  searchResults: 50,
  webResultChars: 2_000,
  /** A script's code, the most time that a tool may give it, its sandbox's memory and stack, and its output. */
  scriptBytes: 256 * KiB,
  scriptMs: 60_000,
  scriptMemoryBytes: 128 * MiB,
  scriptStackBytes: 512 * KiB,
  scriptOutputBytes: MiB,
  sqlQueryBytes: 256 * KiB,
  sqlParams: 10_000,
  /** The most rows and time that a SQL tool may allow, and all that the database may send for one query. */
  sqlRows: 100_000,
  sqlMs: 300_000,
  sqlResultBytes: 4 * MiB,
  /** Those of one SQL tool in one worker. */
  sqlConnections: 8,
  /** One answer of an MCP server. */
  mcpMessageBytes: 8 * MiB,
  /** For an MCP server to answer a handshake, or to list its tools. */
  mcpStartMs: 60_000,
  /** One reply of a model's server, with the framing of its stream. */
  modelReplyBytes: 64 * MiB,
  /** The longest `Retry-After` of a model's server that is waited for. */
  modelRetryAfterMs: 600_000,
  /** The most that an agent's `maxTurns` and its `reflection.retries` can be. */
  agentTurns: 500,
  reflectionRetries: 10,
  /** The calls of one reply that are taken. */
  replyCalls: 32,
  /** What a model can be shown of one call's output. */
  observationChars: 200_000,
  /** The latest messages of a conversation, which are all that its agent sees. */
  conversationMessages: 200,
  /** The steps that a model may write at once, and the plans of one tree search. */
  modelPlanSteps: 100,
  planCandidates: 100,
  /** The runs in one page of a list. */
  pageSize: 1_000,
  /** The body of one delivery to a webhook trigger. */
  webhookBodyBytes: MiB,
  /** A trigger's input, subject and cooldown key together, as they are written. */
  triggerTemplateBytes: 128 * KiB,
  /** All the files of a trigger, which each of its runs stores again. */
  triggerFilesBytes: 4 * MiB,
  /** Firings of one trigger whose runs have yet to start. */
  pendingFirings: 256,
  /** Keys of one trigger that are cooling at once. */
  cooldownKeys: 10_000,
  /** Items in one list of stuck work. */
  stuckWork: 1_000,
  /** Open work orders in one partition, past which it starts no run. */
  partitionOrders: 100_000,
  /** The text of one memory. */
  memoryTextChars: 65_536,
  /** A file of memories, readings, queries or tasks. */
  importBytes: 256 * MiB,
  /** The runs of one evaluation, and how many of them go on at a time. */
  evalRuns: 100_000,
  evalParallel: 256,
  /** The hypotheses of one workspace, and likewise its groups. */
  hypotheses: 500_000,
  beliefEdges: 2_000_000,
  /** The parents of one hypothesis, the parts of one combination and the members of one group. */
  hypothesisParents: 10_000,
  combinationParts: 64,
  groupMembers: 1_000,
  /** The evidence of one workspace, retracted or not. */
  workspaceEvidence: 1_000_000,
  /** The evidence of one hypothesis that is not retracted: for a deterministic one, and for any other. */
  deterministicEvidence: 1_000,
  noisyEvidence: 10_000,
  evidenceCitations: 100,
  /** How demanding a test can be. */
  evidenceDepth: 100,
  quorum: 100,
  /** Those of one workspace that are out at once. */
  leases: 1_000,
  /** A statement, a source or a note, and all those of one workspace. */
  beliefTextChars: 16_384,
  workspaceBytes: 128 * MiB,
  searchFileBytes: 128 * KiB,
  /** The results of one search, and of one that tunes. */
  searchBudget: 10_000,
  tuningBudget: 1_000,
  /** The questions of a search that has a scoring rule, and the ways in which the truth could lie. */
  scoredQuestions: 8,
  scoredWorlds: 1_000_000,
  /** An export of a workspace, which then fits in one request. */
  exportBytes: 31 * MiB,
  /** The hypotheses in a Mermaid chart. */
  chartHypotheses: 2_000,
  /** A table of numbers that a command reads. */
  tableBytes: 128 * MiB,
  tableColumns: 2_000,
  /** One series, with its gaps. */
  seriesPoints: 1_000_000,
  /** One study of an effect. Each kind in a column of text counts as a covariate. */
  effectRows: 500_000,
  effectCovariates: 200,
  /** The steps of one forecast, and those of all the series of one table together. */
  forecastHorizon: 10_000,
  forecastPoints: 2_000_000,
  /** The histories from which a remaining life is learned. */
  lifeRows: 500_000,
  lifeSensors: 100,
  /** A time-out, a deadline or a sleep: ten years. */
  durationMs: 10 * 365 * 86_400_000,
  /** Of one tenant, with those that are revoked. */
  apiKeys: 10_000,
  /** The name of a key, or of a token's holder. */
  callerNameChars: 100,
  /** The tools and agents that one tenant's own workers offer, and one of their contracts. */
  tenantContracts: 1_000,
  contractBytes: 768 * KiB,
  /** The names and versions that they have served in ten minutes, through one gateway. */
  tenantLanes: 2_000,
  /** For one definition on one worker. */
  workerSlots: 10_000,
  /** The calls of one worker's stream that a gateway works on at once. More wait. */
  workerCalls: 4_096,
} as const;

export const TENANT_PATTERN = /^[A-Za-z0-9][\w-]{0,63}$/;

/** A contract's version. */
export const VERSION_PATTERN = /^[\w.+-]{1,32}$/;

/** The name of a tool, specialist or planner. */
export const NAME_PATTERN = /^[A-Za-z][A-Za-z0-9_.-]{0,63}$/;

/** The id of a step, an assumption or an observation. */
export const ID_PATTERN = /^[A-Za-z_][A-Za-z0-9_-]{0,63}$/;

/** A size as people read it. */
export function formatBytes(bytes: number): string {
  if (bytes < KiB) return `${bytes} bytes`;
  const [unit, size] = bytes < MiB ? (['KiB', KiB] as const) : (['MiB', MiB] as const);
  return `${Math.ceil((bytes / size) * 10) / 10} ${unit}`;
}

/** Refuses `what` if it is larger than its limit. */
export function checkSize(what: string, bytes: number, limitBytes: number = limits.payloadBytes): void {
  if (bytes <= limitBytes) return;
  throw new PremiseError('limit_exceeded', `${what} is ${formatBytes(bytes)}; the limit is ${formatBytes(limitBytes)}`);
}
