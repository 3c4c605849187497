/** `HQ_TEST_ALL=1` runs every combination of provider, form and database, and the slowest cases. Otherwise each is run, though not with each other. */
export const IS_THOROUGH = Boolean(process.env.HQ_TEST_ALL);

/** The usual rows, and the others only in a thorough run. */
export const rows = (usual, others) => (IS_THOROUGH ? [...usual, ...others] : usual);

export const PROVIDERS_AND_FORMS = rows(
  [
    ['claude', 'executable'],
    ['codex', 'Node'],
  ],
  [
    ['codex', 'executable'],
    ['claude', 'Node'],
  ],
);

/** For a slow case whose other rows only repeat it in another setting. */
export const firstOrAll = (all) => (IS_THOROUGH ? all : all.slice(0, 1));
