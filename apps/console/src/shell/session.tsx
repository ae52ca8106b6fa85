import { LogOut } from 'lucide-react';
import { useState, type ReactNode, type SubmitEvent } from 'react';
import { hasCode } from '../api/call';
import { credential, setCredential } from '../api/credential';
import { POLL_MS, queryClient, useRead } from '../api/hooks';
import icon from './icon.svg';

/** Nothing that one credential has read is shown to the next. */
function changeTo(value: string): void {
  setCredential(value);
  void queryClient.resetQueries();
}

/** Shows its children once the gateway knows who is asking, or needs nobody to say. */
export function Session({ children }: { children: ReactNode }): ReactNode {
  const { data, error, isFetched } = useRead('GetCaller', {}, { poll: 5 * POLL_MS });
  // A read that has never succeeded forgets its error while it is made again.
  const [lastError, setLastError] = useState(error);
  if (error !== lastError && (error || data)) setLastError(error);
  if (hasCode(lastError, 'unauthenticated') || hasCode(lastError, 'forbidden')) {
    return <SignIn problem={credential() && error ? error.message : ''} />;
  }
  if (data?.roles.every((role) => role === 'worker')) return <SignIn problem="a worker's key cannot read" />;
  return isFetched && children;
}

function SignIn({ problem }: { problem: string }): ReactNode {
  const [typed, setTyped] = useState('');
  const submit = (event: SubmitEvent): void => {
    event.preventDefault();
    changeTo(typed.trim());
  };
  return (
    <main className="sign-in">
      <form onSubmit={submit}>
        <h1>
          <img src={icon} alt="" /> Premise
        </h1>
        <label>
          API key or token
          <input
            type="password"
            required
            pattern="\s*[!-~]+\s*"
            autoFocus
            value={typed}
            onChange={({ target }) => setTyped(target.value)}
          />
        </label>
        {problem && <p role="alert">Not signed in: {problem}.</p>}
        <button className="primary">Sign in</button>
      </form>
    </main>
  );
}

export function SignOutButton(): ReactNode {
  const { data } = useRead('GetCaller', {}, { once: true });
  if (!data || !credential()) return null;
  return (
    <button className="nav-item" title={`${data.name}: ${data.roles.join(', ')}`} onClick={() => changeTo('')}>
      <LogOut />
      <span>Sign out of {data.tenant}</span>
    </button>
  );
}
