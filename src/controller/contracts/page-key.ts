/** How a sign-in link hands the dashboard its key: in the fragment, which a browser sends to no server. */
export const PAGE_KEY_FRAGMENT = '#key=';
/** Where the dashboard sends that key, beside its cookie. */
export const PAGE_KEY_HEADER = 'x-hq-page-key';
