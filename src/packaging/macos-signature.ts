// Writes and checks the ad hoc signature of a 64-bit Mach-O executable. Such a signature has no certificate: it is only
// a "code directory", which lists the SHA-256 of each page. Apple's `codesign` runs only on macOS, and a release is
// built on Linux. The layout is that of `CS_SuperBlob` and `CS_CodeDirectory` in Apple's cs_blobs.h.

import { createHash } from 'node:crypto';

const MACH_O_64 = 0xfeedfacf;
const MACH_O_HEADER_BYTES = 32;
const LC_SEGMENT_64 = 0x19;
const LC_CODE_SIGNATURE = 0x1d;

const SIGNATURE_MAGIC = 0xfade0cc0;
const DIRECTORY_MAGIC = 0xfade0c02;
/** A signature's magic, length and count of blobs, and the type and offset of its first blob. */
const SIGNATURE_HEADER_BYTES = 20;
/** Where each field is in a code directory. */
const FIELD = {
  magic: 0,
  length: 4,
  version: 8,
  flags: 12,
  hashOffset: 16,
  identifierOffset: 20,
  pageCount: 28,
  codeLimit: 32,
  hashBytes: 36,
  hashType: 37,
  pageShift: 39,
  textOffset: 64,
  textBytes: 72,
  textFlags: 80,
  end: 88,
} as const;
const DIRECTORY_VERSION = 0x20400;
/** CS_ADHOC and CS_LINKER_SIGNED, as Apple's linker and Bun set them. */
const AD_HOC_FLAGS = 0x20002;
const MAIN_EXECUTABLE = 1n;
const HASH_TYPE_SHA256 = 2;
const HASH_BYTES = 32;
const PAGE_SHIFT = 12;

/** Where the fields that we use are in an LC_SEGMENT_64 and in an LC_CODE_SIGNATURE. */
const SEGMENT = { name: 8, memoryBytes: 32, offset: 40, bytes: 48 } as const;
const SIGNATURE = { offset: 8, bytes: 12 } as const;
const SIGNATURE_ALIGNMENT = 16;
const SEGMENT_ALIGNMENT = 0x4000;

/** The parts of an executable. Each shares its memory with the file. */
interface ILayout {
  /** All that the signature covers, which is all that precedes it. */
  code: Buffer;
  signature: Buffer;
  signatureCommand: Buffer;
  textCommand: Buffer;
  /** The command of the last segment, which ends with the signature. */
  linkEditCommand: Buffer;
}

function readLayout(file: Buffer): ILayout {
  if (file.readUInt32LE(0) !== MACH_O_64) throw new Error('This is not a 64-bit Mach-O file.');
  const commands: Buffer[] = [];
  for (let at = MACH_O_HEADER_BYTES; commands.length < file.readUInt32LE(16); at += file.readUInt32LE(at + 4))
    commands.push(file.subarray(at, at + file.readUInt32LE(at + 4)));
  const findSegment = (name: string): Buffer | undefined =>
    commands.find(
      (command) => command.readUInt32LE(0) === LC_SEGMENT_64 && command.indexOf(`${name}\0`) === SEGMENT.name,
    );
  const signatureCommand = commands.find((command) => command.readUInt32LE(0) === LC_CODE_SIGNATURE);
  const textCommand = findSegment('__TEXT');
  const linkEditCommand = findSegment('__LINKEDIT');
  if (!signatureCommand || !textCommand || !linkEditCommand)
    throw new Error('The executable lacks a signature, a __TEXT segment or a __LINKEDIT segment.');
  const start = signatureCommand.readUInt32LE(SIGNATURE.offset);
  const segmentEnd = linkEditCommand.readBigUInt64LE(SEGMENT.offset) + linkEditCommand.readBigUInt64LE(SEGMENT.bytes);
  if (start + signatureCommand.readUInt32LE(SIGNATURE.bytes) !== file.length || Number(segmentEnd) !== file.length)
    throw new Error('The signature and its segment do not end the executable.');
  return {
    code: file.subarray(0, start),
    signature: file.subarray(start),
    signatureCommand,
    textCommand,
    linkEditCommand,
  };
}

function roundUp(bytes: number, alignment: number): number {
  return Math.ceil(bytes / alignment) * alignment;
}

function hashPages(code: Buffer, pageShift: number): Buffer[] {
  const pageBytes = 2 ** pageShift;
  return Array.from({ length: Math.ceil(code.length / pageBytes) }, (_, page) =>
    createHash('sha256')
      .update(code.subarray(page * pageBytes, (page + 1) * pageBytes))
      .digest(),
  );
}

function codeDirectory({ code, textCommand }: ILayout, name: Buffer): Buffer {
  const hashes = hashPages(code, PAGE_SHIFT);
  const directory = Buffer.concat([Buffer.alloc(FIELD.end), name, ...hashes]);
  directory.writeUInt32BE(DIRECTORY_MAGIC, FIELD.magic);
  directory.writeUInt32BE(directory.length, FIELD.length);
  directory.writeUInt32BE(DIRECTORY_VERSION, FIELD.version);
  directory.writeUInt32BE(AD_HOC_FLAGS, FIELD.flags);
  directory.writeUInt32BE(FIELD.end + name.length, FIELD.hashOffset);
  directory.writeUInt32BE(FIELD.end, FIELD.identifierOffset);
  directory.writeUInt32BE(hashes.length, FIELD.pageCount);
  directory.writeUInt32BE(code.length, FIELD.codeLimit);
  directory.writeUInt8(HASH_BYTES, FIELD.hashBytes);
  directory.writeUInt8(HASH_TYPE_SHA256, FIELD.hashType);
  directory.writeUInt8(PAGE_SHIFT, FIELD.pageShift);
  directory.writeBigUInt64BE(textCommand.readBigUInt64LE(SEGMENT.offset), FIELD.textOffset);
  directory.writeBigUInt64BE(textCommand.readBigUInt64LE(SEGMENT.bytes), FIELD.textBytes);
  directory.writeBigUInt64BE(MAIN_EXECUTABLE, FIELD.textFlags);
  return directory;
}

/** Gives a copy of the executable whose signature is replaced by an ad hoc one. */
export function signAdHoc(executable: Buffer, identifier: string): Buffer {
  const layout = readLayout(Buffer.from(executable));
  const { code, signatureCommand, linkEditCommand } = layout;
  const name = Buffer.from(`${identifier}\0`);
  const length =
    SIGNATURE_HEADER_BYTES + FIELD.end + name.length + Math.ceil(code.length / 2 ** PAGE_SHIFT) * HASH_BYTES;
  const signature = Buffer.alloc(roundUp(length, SIGNATURE_ALIGNMENT));

  // The load commands are in the first page, so they must have the new sizes before the pages are hashed.
  const segmentBytes = code.length + signature.length - Number(linkEditCommand.readBigUInt64LE(SEGMENT.offset));
  signatureCommand.writeUInt32LE(signature.length, SIGNATURE.bytes);
  linkEditCommand.writeBigUInt64LE(BigInt(segmentBytes), SEGMENT.bytes);
  linkEditCommand.writeBigUInt64LE(BigInt(roundUp(segmentBytes, SEGMENT_ALIGNMENT)), SEGMENT.memoryBytes);

  for (const [index, word] of [SIGNATURE_MAGIC, length, 1, 0, SIGNATURE_HEADER_BYTES].entries())
    signature.writeUInt32BE(word, 4 * index);
  codeDirectory(layout, name).copy(signature, SIGNATURE_HEADER_BYTES);
  return Buffer.concat([code, signature]);
}

/** Throws unless the executable's signature has the hash of every page that precedes it. */
export function verifySignature(executable: Buffer): void {
  const { code, signature } = readLayout(executable);
  const directory = signature.readUInt32BE(0) === SIGNATURE_MAGIC && signature.subarray(signature.readUInt32BE(16));
  if (!directory || directory.readUInt32BE(FIELD.magic) !== DIRECTORY_MAGIC)
    throw new Error('The signature has no code directory.');
  const hashes = hashPages(code, directory.readUInt8(FIELD.pageShift));
  if (
    directory.readUInt32BE(FIELD.codeLimit) !== code.length ||
    directory.readUInt32BE(FIELD.pageCount) !== hashes.length
  )
    throw new Error('The signature does not cover the whole executable.');
  const listed = directory.subarray(directory.readUInt32BE(FIELD.hashOffset));
  const page = hashes.findIndex(
    (hash, index) => !hash.equals(listed.subarray(index * HASH_BYTES, (index + 1) * HASH_BYTES)),
  );
  if (page >= 0) throw new Error(`Page ${page} of the executable does not match its signature.`);
}
