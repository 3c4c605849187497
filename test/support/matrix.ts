/** `HQ_TEST_ALL=1` runs every combination of provider and form. Otherwise each is run, though not with each other. */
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
