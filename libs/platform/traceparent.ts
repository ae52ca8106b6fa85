/** A W3C trace context: its trace, its span and its flags. A later version may have more after those. */
export const TRACEPARENT = /^(?!ff)[\da-f]{2}-([\da-f]{32})-([\da-f]{16})-([\da-f]{2})(?:-|$)/;
