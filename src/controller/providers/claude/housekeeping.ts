/** The start of every housekeeping ID: "jghq" in hex. Transcripts hold it, so it must not change. */
const MARK = '6a676871-';

/**
 * An ID for a housekeeping command, which we run for our own purposes. History leaves such a command out, as the live
 * stream does.
 */
export function housekeepingId(): string {
  return MARK + crypto.randomUUID().slice(MARK.length);
}

export function isHousekeeping(uuid: string | null | undefined): boolean {
  return uuid?.startsWith(MARK) === true;
}
