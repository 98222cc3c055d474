// Writes requests, and reads replies, in the format of bindings_common/message.h.
import { describe, failureOf, StitchJitError } from "./errors";
import { native } from "./native";
import { Resource } from "./resource";

const CELL = 16;
const NONE = 0;
const BOOL = 1;
const INTEGER = 2;
const UNSIGNED = 3;
const REAL = 4;
const HANDLE = 5;
const LIST = 6;
const TEXT = 7;
const FAILED = -2;
const MAX_DEPTH = 2;

const names: string[] = [];

/** Of this thread. */
export const recording = { gradients: true };

// V8 reads the fields of a constant faster than it does variables.
const request = {
  bytes: Buffer.alloc(0),
  words: new Int32Array(0),
  reals: new Float64Array(0),
  end: 0, // In cells.
  serial: 0,
};

function grow(cells: number): void {
  const bytes = Buffer.from(new ArrayBuffer(2 * cells * CELL));
  bytes.set(request.bytes);
  request.bytes = bytes;
  request.words = new Int32Array(bytes.buffer);
  request.reals = new Float64Array(bytes.buffer);
  native.attach(bytes);
}
grow(64);

function putCell(kind: number, integer: number): void {
  const at = 4 * request.end++;
  if (at >= request.words.length) grow(request.end);
  const { words } = request;
  words[at] = kind;
  words[at + 2] = integer | 0;
  words[at + 3] = Math.floor(integer * 2 ** -32);
}

function put(value: unknown, depth: number): void {
  if (typeof value === "number") {
    const isInteger = Number.isSafeInteger(value) && !Object.is(value, -0);
    putCell(isInteger ? INTEGER : REAL, isInteger ? value : 0);
    if (!isInteger) request.reals[2 * request.end - 1] = value;
  } else if (value instanceof Resource) {
    putCell(HANDLE, value.handle);
  } else {
    putRare(value, depth);
  }
}

function putRare(value: unknown, depth: number): void {
  if (value === undefined || value === null) {
    putCell(NONE, 0);
  } else if (typeof value === "boolean") {
    putCell(BOOL, Number(value));
  } else if (Array.isArray(value) && depth < MAX_DEPTH) {
    const count = value.length;
    putCell(LIST, count);
    for (let i = 0; i < count; i++) put(value[i], depth + 1);
  } else if (typeof value === "string") {
    const length = Buffer.byteLength(value);
    putCell(TEXT, length);
    const start = request.end * CELL;
    request.end += Math.ceil(length / CELL);
    if (start + length > request.bytes.length) grow(request.end);
    request.bytes.write(value, start);
  } else if (typeof value === "bigint") {
    if (value < -(2n ** 63n) || value >= 2n ** 64n)
      refuse("overflow", `${value} needs over 64 bits`);
    putCell(value < 2n ** 63n ? INTEGER : UNSIGNED, 0);
    request.bytes.writeBigUInt64LE(BigInt.asUintN(64, value), request.end * CELL - 8);
  } else {
    const hint = ArrayBuffer.isView(value)
      ? "asarray makes a tensor"
      : "options come last, so pass null for any argument that you skip";
    refuse("type", `cannot take ${describe(value)} here; ${hint}`);
  }
}

function refuse(kind: "type" | "overflow", complaint: string): never {
  const name = names[request.words[0] as number]?.replace(/_(.)/g, (_, next: string) =>
    next.toUpperCase(),
  );
  throw new StitchJitError(kind, `${name}: ${complaint}`);
}

/** The number by which a request names a function. */
export function find(name: string): number {
  const number = native.find(name);
  if (number < 0) throw new Error(`stitchjit's native library has no function ${name}`);
  names[number] = name;
  return number;
}

function begin(number: number): number {
  request.words[0] = number;
  request.end = 1;
  return (request.serial = (request.serial + 1) & 0xffffff);
}

function finish(serial: number, bulk?: Uint8Array): number {
  if (serial !== request.serial)
    throw new StitchJitError("type", "reading an argument made another call");
  const { words } = request;
  words[1] = recording.gradients ? 1 : 0;
  words[2] = request.end - 1;
  words[3] = 0;
  if (bulk) native.run(bulk);
  else native.run();
  const outcome = request.reals[1] as number;
  if (outcome === FAILED) throw failureOf(read(native.reply()));
  return outcome;
}

/** The handle of the one tensor that it made, or 0 if there is no reply, or -1 if there is. */
export function run(number: number, values: readonly unknown[], bulk?: Uint8Array): number {
  const serial = begin(number);
  for (const value of values) put(value, 0);
  return finish(serial, bulk);
}

/** The same, faster, for at most two arguments. One too many is never read. */
export function runShort(number: number, a: unknown, b?: unknown): number {
  const serial = begin(number);
  put(a, 0);
  if (b === undefined) putCell(NONE, 0);
  else put(b, 0);
  return finish(serial);
}

/** An integer that a number cannot hold is a bigint. */
export function read(reply: Buffer, adopt: (handle: number) => unknown = Number): unknown[] {
  let at = 0;
  const next = (): unknown => {
    const kind = reply.readInt32LE(at);
    const integer = reply.readUInt32LE(at + 8) + reply.readInt32LE(at + 12) * 2 ** 32;
    at += CELL;
    switch (kind) {
      case BOOL:
        return integer !== 0;
      case INTEGER:
        return Number.isSafeInteger(integer) ? integer : reply.readBigInt64LE(at - 8);
      case HANDLE:
        return adopt(integer);
      case LIST:
        return Array.from({ length: integer }, next);
      case TEXT: {
        const start = at;
        at += Math.ceil(integer / CELL) * CELL;
        return reply.toString("utf8", start, start + integer);
      }
      default:
        return null;
    }
  };
  const values = [];
  while (at < reply.length) values.push(next());
  return values;
}
