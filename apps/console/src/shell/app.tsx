import { BookOpen, Inbox, Network, Play, Waypoints } from 'lucide-react';
import { lazy, Suspense, useEffect, useRef, type ReactNode } from 'react';
import { Link, Redirect, Route, Switch, useLocation } from 'wouter';
import { hasCode } from '../api/call';
import { useOpenAsks } from '../inbox/open-asks';
import { Empty, Loading } from '../ui/states';
import icon from './icon.svg';
import { defaults } from './links';
import { PageBoundary } from './page-boundary';
import { SignOutButton } from './session';
import { Shortcuts } from './shortcuts';
import { ThemeButton } from './theme';

const RunsPage = lazy(() => import('../runs/runs-page'));
const RunPage = lazy(() => import('../runs/run-page'));
const InboxPage = lazy(() => import('../inbox/inbox-page'));
const BeliefsPage = lazy(() => import('../beliefs/beliefs-page'));
const MemoryPage = lazy(() => import('../memory/memory-page'));
const WhyPage = lazy(() => import('../why/why-page'));

const SECTIONS = [
  { path: '/runs', name: 'Runs', Icon: Play },
  { path: '/inbox', name: 'Inbox', Icon: Inbox },
  { path: '/beliefs', name: 'Beliefs', Icon: Network },
  { path: '/memory', name: 'Memory', Icon: BookOpen },
  { path: '/why', name: 'Why', Icon: Waypoints },
];

export function App(): ReactNode {
  const [path] = useLocation();
  const asks = useOpenAsks();
  const main = useRef<HTMLElement>(null);
  const shownPath = useRef(path);
  useEffect(() => {
    if (shownPath.current !== path && shownPath.current !== '/') main.current?.focus();
    shownPath.current = path;
  }, [path]);

  const waiting = asks.data?.asks.length ?? 0;
  return (
    <div className="app">
      <nav aria-label="Sections">
        <button className="skip" onClick={() => main.current?.focus()}>
          Skip to the page
        </button>
        <div className="brand">
          <img src={icon} alt="" />
          <span>Premise</span>
        </div>
        {SECTIONS.map(({ path: to, name, Icon }) => (
          <Link key={to} href={to} className="nav-item" aria-current={path.startsWith(to) ? 'page' : undefined}>
            <Icon />
            <span>{name}</span>
            {to === '/inbox' && waiting > 0 && (
              <b className="count">{asks.data?.nextPageToken ? `${waiting}+` : waiting}</b>
            )}
          </Link>
        ))}
        <div className="grow" />
        <SignOutButton />
        <ThemeButton />
        <Shortcuts destinations={SECTIONS} />
      </nav>
      <main ref={main} tabIndex={-1}>
        {hasCode(asks.error, 'unavailable') && (
          <p className="offline" role="alert">
            The gateway does not answer, so this page may be out of date. Trying again…
          </p>
        )}
        <PageBoundary key={path}>
          <Suspense fallback={<Loading />}>
            <Pages />
          </Suspense>
        </PageBoundary>
      </main>
    </div>
  );
}

function Pages(): ReactNode {
  return (
    <Switch>
      <Route path="/runs" component={RunsPage} />
      <Route path="/runs/:id">{({ id }) => <RunPage id={id} />}</Route>
      <Route path="/inbox" component={InboxPage} />
      <Route path="/beliefs" component={BeliefsPage} />
      <Route path="/memory" component={MemoryPage} />
      <Route path="/why" component={WhyPage} />
      <Route path="/">
        <Redirect to={defaults.workspace ? '/beliefs' : '/runs'} replace />
      </Route>
      <Route>
        <Empty title="There is no such page">
          <Link href="/runs">Go to the runs</Link>
        </Empty>
      </Route>
    </Switch>
  );
}
