/**
 * The security headers for every response of a server with a page. `widgetOrigin` may add a script and a frame to it.
 */
export function securityHeaders(widgetOrigin?: string): Readonly<Record<string, string>> {
  const scripts = widgetOrigin
    ? [`script-src 'self' ${widgetOrigin}`, `frame-src ${widgetOrigin}`]
    : ["script-src 'self'", "require-trusted-types-for 'script'"];
  return {
    'content-security-policy': [
      "default-src 'none'",
      ...scripts,
      "style-src 'self'",
      "img-src 'self' data:",
      "connect-src 'self'",
      "manifest-src 'self'",
      "base-uri 'none'",
      "form-action 'none'",
      "frame-ancestors 'none'",
    ].join('; '),
    'cache-control': 'no-store',
    'cross-origin-opener-policy': 'same-origin',
    'cross-origin-resource-policy': 'same-origin',
    'referrer-policy': 'same-origin',
    'x-content-type-options': 'nosniff',
  };
}
