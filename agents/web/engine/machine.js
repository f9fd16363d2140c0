// @ts-check
// Runs the kernels: lays out their memory as `memory.py` describes it, and calls them as `wasm.py` does.

import { DATA } from "./data.js";
import { unpack } from "./files.js";

/** @typedef {Awaited<ReturnType<typeof startMachine>>} Machine */
/** @typedef {{shape: number[], strides: number[], itemsize: number}} Form */

const [PAGE_BYTES, STACK_BYTES, ALIGNMENT, MOST_SLOTS, PLANES] = [1 << 16, 1 << 20, 64, 2048, 4];
const MATHEMATICS = { exp: Math.exp, log: Math.log, log2: Math.log2, log2f: Math.log2, pow: Math.pow };

/** @type {(address: number, form: Form) => any} A contiguous array in the kernels' memory. */
const block = (address, { shape: [length, ...rest], strides, itemsize }) => ({
  address,
  itemsize,
  length,
  size: rest.reduce((size, more) => size * more, length),
  get slots() {
    return [0, 0, this.size, itemsize, address, length, ...rest, ...strides].map(BigInt);
  },
  slice: (start = 0, stop = length) => block(address + start * strides[0], { shape: [stop - start, ...rest], strides, itemsize }),
  row: (index = 0) => block(address + index * strides[0], { shape: rest, strides: strides.slice(1), itemsize }),
});

/** @type {(value: any) => ArrayLike<bigint>} Those of a number, a flag, a block or a tuple. */
const slotsOf = (value) => value.slots ?? [BigInt(value)];

/** @param {import("./files.js").Reader} read */
export async function startMachine(read) {
  const wasm = await unpack(read, "kernels.bin");
  // The module's constants lie first, and take no more room than all of it. The stack comes next.
  const stackTop = (Math.ceil(wasm.length / PAGE_BYTES) + 1) * PAGE_BYTES + STACK_BYTES;
  const memory = new WebAssembly.Memory({ initial: stackTop / PAGE_BYTES });
  const stack = new WebAssembly.Global({ value: "i32", mutable: true }, stackTop);
  const env = { __linear_memory: memory, __stack_pointer: stack, ...MATHEMATICS };
  /** @type {any} */
  const kernels = (await WebAssembly.instantiate(await WebAssembly.compile(wasm), { env })).exports;
  let free = stackTop;
  const slotsAt = allocate(8 * MOST_SLOTS);
  /** @type {Map<string, Promise<any>>} The files that have been read, and the values that have been laid out. */
  const ready = new Map();

  /** @param {number} bytes */
  function allocate(bytes) {
    const [address, end] = [free, free + Math.ceil(bytes / ALIGNMENT) * ALIGNMENT];
    if (end > memory.buffer.byteLength) memory.grow(Math.ceil((end - memory.buffer.byteLength) / PAGE_BYTES));
    free = end;
    return address;
  }

  /** @type {(described: any, planes: Uint8Array, blocks: any[]) => any} `blocks` has its value's arrays, by their ids. */
  function layOut(described, planes, blocks) {
    if (typeof described === "number") return described;
    if ("float" in described) return { slots: new BigInt64Array(Float64Array.of(Number(described.float)).buffer) };
    if ("fields" in described) {
      const fields = Object.entries(described.fields).map(([name, part]) => [name, layOut(part, planes, blocks)]);
      const slots = BigInt64Array.from(fields.flatMap(([, part]) => Array.from(slotsOf(part))));
      return { ...Object.fromEntries(fields), slots };
    }
    const { id, bytes, offset } = described;
    blocks[id] ??= block(allocate(bytes), described);
    if (offset === undefined) return blocks[id];
    const [content, plane] = [new Uint8Array(memory.buffer, blocks[id].address, bytes), planes.length / PLANES];
    for (let at = offset; at < offset + bytes; at++) content[at - offset] = planes[(at % PLANES) * plane + Math.floor(at / PLANES)];
    return blocks[id];
  }

  /** @type {(name: string, make: () => Promise<any>) => any} What fails is tried again at the next call. */
  function once(name, make) {
    if (!ready.has(name)) ready.set(name, make().catch((error) => (ready.delete(name), Promise.reject(error))));
    return ready.get(name);
  }

  return {
    memory,

    /** @type {(name: string) => Promise<any>} A tuple that kernels work on, laid out on first use. Its fields are its keys. */
    value(name) {
      const { file } = DATA.values[name];
      return once(name, async () => layOut(DATA.values[name], await once(file, () => unpack(read, file)), []));
    },

    /** @type {(block: any) => Int8Array | Int16Array | Int32Array} It is of no use once another value has been laid out. */
    view: ({ address, size, itemsize }) => new [Int8Array, Int16Array, Int32Array][Math.log2(itemsize)](memory.buffer, address, size),

    /** @type {(kernel: string, ...values: any[]) => number} */
    call(kernel, ...values) {
      const slots = new BigInt64Array(memory.buffer, slotsAt, MOST_SLOTS);
      let used = 0;
      for (const flat of values.map(slotsOf)) {
        slots.set(flat, used);
        used += flat.length;
      }
      stack.value = stackTop;
      return kernels[kernel](slotsAt);
    },
  };
}
