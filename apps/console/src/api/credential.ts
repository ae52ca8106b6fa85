const NAME = 'premise.credential';

/** For a browser that refuses storage. */
let unsaved = '';

/** The API key or token that was typed in this tab, or empty. */
export function credential(): string {
  try {
    return sessionStorage.getItem(NAME) ?? unsaved;
  } catch {
    return unsaved;
  }
}

export function setCredential(value: string): void {
  try {
    sessionStorage.setItem(NAME, value);
  } catch {
    unsaved = value;
  }
}

export function authorization(): Record<string, string> {
  return credential() ? { authorization: `Bearer ${credential()}` } : {};
}
