// @ts-check
// Runs the kernels: lays out their memory as `memory.py` describes it, and calls them as `wasm.py` does.

import { DATA } from "./data.js";
import { unpack } from "./files.js";

const [PAGE_BYTES, STACK_BYTES, ALIGNMENT, MOST_SLOTS, PLANES] = [1 << 16, 1 << 20, 64, 2048, 4];
const MATHEMATICS = { exp: Math.exp, log: Math.log, log2: Math.log2, log2f: Math.log2, pow: Math.pow };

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
  #read;
  /** @type {Map<string, Promise<any>>} The files that have been read, and the values that have been laid out. */
  #ready = new Map();

  /**
   * @param {import("./files.js").Reader} read
   * @param {number} constants No fewer bytes than the module's constants take.
   */
  constructor(read, constants) {
    this.#read = read;
    this.#stackTop = this.#free = (Math.ceil(constants / PAGE_BYTES) + 1) * PAGE_BYTES + STACK_BYTES;
    this.#memory = new WebAssembly.Memory({ initial: this.#free / PAGE_BYTES });
    this.#stack = new WebAssembly.Global({ value: "i32", mutable: true }, this.#stackTop);
    this.#slots = this.#allocate(8 * MOST_SLOTS);
  }

  /** @param {import("./files.js").Reader} read */
  static async start(read) {
    const wasm = await unpack(read, "kernels.bin");
    const machine = new Machine(read, wasm.length);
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
   * @param {Uint8Array} planes The content of its file.
   * @param {Block[]} blocks The arrays of its value that have been laid out, by their ids.
   * @returns {any}
   */
  #layOut(described, planes, blocks) {
    if (typeof described === "number") return described;
    if ("float" in described) return { slots: new BigInt64Array(Float64Array.of(Number(described.float)).buffer) };
    if ("fields" in described) {
      const fields = Object.entries(described.fields).map(([name, part]) => [name, this.#layOut(part, planes, blocks)]);
      const slots = BigInt64Array.from(fields.flatMap(([, part]) => Array.from(slotsOf(part))));
      return { ...Object.fromEntries(fields), slots };
    }
    const { id, bytes, offset } = described;
    const block = (blocks[id] ??= new Block(this.#allocate(bytes), described));
    const [memory, plane] = [new Uint8Array(this.#memory.buffer, block.address, bytes), planes.length / PLANES];
    if (offset === undefined) return block;
    for (let at = offset; at < offset + bytes; at++) memory[at - offset] = planes[(at % PLANES) * plane + Math.floor(at / PLANES)];
    return block;
  }

  /** @type {(name: string, make: () => Promise<any>) => Promise<any>} What fails is tried again at the next call. */
  #once = (name, make) => {
    if (!this.#ready.has(name)) this.#ready.set(name, make().catch((error) => (this.#ready.delete(name), Promise.reject(error))));
    return /** @type {Promise<any>} */ (this.#ready.get(name));
  };

  /**
   * One of the tuples that the kernels work on, laid out on first use. Its fields are its keys.
   *
   * @param {string} name
   */
  value(name) {
    const { file } = DATA.values[name];
    return this.#once(name, async () => this.#layOut(DATA.values[name], await this.#once(file, () => unpack(this.#read, file)), []));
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
