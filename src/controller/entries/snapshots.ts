// What the command line needs to take, verify, encrypt and restore snapshots. Only taking one needs a controller.
export {
  ARCHIVE_KEY_BYTES,
  createHqSnapshot,
  inspectHqSnapshot,
  invalid as invalidSnapshot,
  packHqSnapshot,
  restoreHqSnapshot,
  unpackHqSnapshot,
  vacant as requireVacantPath,
  withOutput,
} from '../features/snapshots/index.ts';
