// The few system calls that Node has no function for. Bun has its own foreign function interface, and Node gets koffi.

type IPointer = ArrayBufferView;

export interface ILibc {
  getsockopt(descriptor: number, level: number, name: number, value: IPointer, length: IPointer): number;
  getrlimit(resource: number, limits: IPointer): number;
  setrlimit(resource: number, limits: IPointer): number;
}

async function loadInBun(): Promise<ILibc> {
  const { dlopen } = await import('bun:ffi');
  const limitCall = { args: ['i32', 'ptr'], returns: 'i32' } as const;
  return dlopen(process.platform === 'darwin' ? 'libSystem.B.dylib' : 'libc.so.6', {
    getsockopt: { args: ['i32', 'i32', 'i32', 'ptr', 'ptr'], returns: 'i32' },
    getrlimit: limitCall,
    setrlimit: limitCall,
  }).symbols as ILibc;
}

async function loadInNode(): Promise<ILibc> {
  const library = (await import('koffi')).default.load(null);
  return {
    getsockopt: library.func('int getsockopt(int, int, int, void *, void *)'),
    getrlimit: library.func('int getrlimit(int, void *)'),
    setrlimit: library.func('int setrlimit(int, void *)'),
  };
}

export function loadLibc(): Promise<ILibc> {
  return process.versions.bun ? loadInBun() : loadInNode();
}
