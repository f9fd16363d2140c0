// @ts-check
// Runs the kernels: lays out their memory as `memory.py` describes it, and calls them as `wasm.py` does.

import { DATA, FILES } from "./data.js";

const [PAGE_BYTES, STACK_BYTES, ALIGNMENT, MOST_SLOTS] = [1 << 16, 1 << 20, 64, 2048];
const NODE_FILES = "node:fs/promises";
const MATHEMATICS = { exp: Math.exp, log: Math.log, log2: Math.log2, log2f: Math.log2, pow: Math.pow };

/**
 * @param {string} name
 * @returns {Promise<Uint8Array<ArrayBuffer>>}
 */
async function read(name) {
  const url = FILES[name];
  if (url.protocol === "file:") {
    return new Uint8Array(await (await import(/* webpackIgnore: true */ /* @vite-ignore */ NODE_FILES)).readFile(url));
  }
  const response = await fetch(url);
  if (!response.ok) throw new Error(`The engine cannot fetch ${url}: the answer was ${response.status}.`);
  return new Uint8Array(await response.arrayBuffer());
}

/** A contiguous array in the kernels' memory. */
export class Block {
  /**
   * @param {number} address
   * @param {{shape: number[], strides: number[], itemsize: number}} form
   */
  constructor(address, { shape, strides, itemsize }) {
    this.address = address;
    this.form = { shape, strides, itemsize };
    const size = shape.reduce((product, length) => product * length, 1);
    this.slots = [0, 0, size, itemsize, address, ...shape, ...strides].map(BigInt);
  }

  /**
   * @param {number} start
   * @param {number} stop
   */
  slice(start, stop) {
    const { shape, strides } = this.form;
    return new Block(this.address + start * strides[0], { ...this.form, shape: [stop - start, ...shape.slice(1)] });
  }

  /** @param {number} index */
  row(index) {
    const { shape, strides } = this.form;
    const form = { ...this.form, shape: shape.slice(1), strides: strides.slice(1) };
    return new Block(this.address + index * strides[0], form);
  }
}

/**
 * @param {any} value A number, a flag, a `Block` or a tuple that the machine has laid out.
 * @returns {ArrayLike<bigint>}
 */
const slotsOf = (value) => value.slots ?? [BigInt(value)];

export class Machine {
  #memory;
  #stack;
  #stackTop;
  #free;
  #slots;
  /** @type {any} */
  #kernels;
  /** @type {Map<number, Block>} */
  #blocks = new Map();
  /** @type {Map<string, Promise<any>>} */
  #values = new Map();

  /** @param {number} constants No fewer bytes than the module's constants take. */
  constructor(constants) {
    this.#stackTop = this.#free = (Math.ceil(constants / PAGE_BYTES) + 1) * PAGE_BYTES + STACK_BYTES;
    this.#memory = new WebAssembly.Memory({ initial: this.#free / PAGE_BYTES });
    this.#stack = new WebAssembly.Global({ value: "i32", mutable: true }, this.#stackTop);
    this.#slots = this.#allocate(8 * MOST_SLOTS);
  }

  static async start() {
    const wasm = await read("kernels.wasm");
    const machine = new Machine(wasm.length);
    const env = { __linear_memory: machine.#memory, __stack_pointer: machine.#stack, ...MATHEMATICS };
    machine.#kernels = (await WebAssembly.instantiate(await WebAssembly.compile(wasm), { env })).exports;
    return machine;
  }

  get bytes() {
    return this.#memory.buffer.byteLength;
  }

  /** @param {number} bytes */
  #allocate(bytes) {
    const address = this.#free;
    const end = address + Math.ceil(bytes / ALIGNMENT) * ALIGNMENT;
    if (end > this.bytes) this.#memory.grow(Math.ceil((end - this.bytes) / PAGE_BYTES));
    this.#free = end;
    return address;
  }

  /**
   * @param {any} described
   * @param {Map<string, Uint8Array>} files
   * @returns {any}
   */
  #layOut(described, files) {
    if (typeof described === "number") return described;
    if ("float" in described) return { slots: new BigInt64Array(Float64Array.of(Number(described.float)).buffer) };
    if ("fields" in described) {
      const fields = Object.entries(described.fields).map(([name, part]) => [name, this.#layOut(part, files)]);
      const slots = BigInt64Array.from(fields.flatMap(([, part]) => Array.from(slotsOf(part))));
      return { ...Object.fromEntries(fields), slots };
    }
    const array = DATA.arrays[described.array];
    if (!this.#blocks.has(described.array)) {
      const block = new Block(this.#allocate(array.bytes), array);
      const content = files.get(array.file)?.subarray(array.offset, array.offset + array.bytes);
      if (content) new Uint8Array(this.#memory.buffer).set(content, block.address);
      this.#blocks.set(described.array, block);
    }
    return this.#blocks.get(described.array);
  }

  /**
   * @param {any} described
   * @returns {string[]} The files with the content of those of its arrays that are not yet laid out.
   */
  #filesFor(described) {
    if (described.fields) return Object.values(described.fields).flatMap((part) => this.#filesFor(part));
    const file = DATA.arrays[described.array]?.file;
    return file && !this.#blocks.has(described.array) ? [file] : [];
  }

  /**
   * One of the tuples that the kernels work on, laid out on first use. Its fields are its keys.
   *
   * @param {string} name
   * @returns {Promise<any>}
   */
  value(name) {
    const fetchAndLayOut = async () => {
      const names = [...new Set(this.#filesFor(DATA.values[name]))];
      const contents = await Promise.all(names.map((file) => read(`${file}.bin`)));
      return this.#layOut(DATA.values[name], new Map(names.map((file, at) => [file, contents[at]])));
    };
    if (!this.#values.has(name)) {
      const value = fetchAndLayOut();
      this.#values.set(name, value);
      value.catch(() => this.#values.delete(name)); // so that a later call tries again
    }
    return /** @type {Promise<any>} */ (this.#values.get(name));
  }

  /**
   * A view of a block of whole numbers, which is of no use once another value has been laid out.
   *
   * @param {Block} block
   */
  view({ address, form }) {
    const Kind = [Int8Array, Int16Array, Int32Array][Math.log2(form.itemsize)];
    return new Kind(this.#memory.buffer, address, (form.shape[0] * form.strides[0]) / form.itemsize);
  }

  /**
   * @param {string} kernel
   * @param {any[]} values
   * @returns {number}
   */
  call(kernel, ...values) {
    const slots = new BigInt64Array(this.#memory.buffer, this.#slots, MOST_SLOTS);
    let used = 0;
    for (const flat of values.map(slotsOf)) {
      slots.set(flat, used);
      used += flat.length;
    }
    this.#stack.value = this.#stackTop;
    return this.#kernels[kernel](this.#slots);
  }
}
