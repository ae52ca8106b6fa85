import { EventSource } from 'eventsource';
import { useEffect, useState } from 'react';
import { authorization } from '../api/credential';
import { ROUTES, type Progress, type Run, type WatchRunResponse } from '../api/generated';
import { POLL_MS, useRead } from '../api/hooks';
import { usePaced } from '../ui/paced';

/** Events are shown in batches, so that a busy run costs a few renders a second. */
const BATCH_MS = 200;
/** Of a long run, the page starts with the latest of its events. */
const EVENTS_AT_FIRST = 2_000;

export interface LiveRun {
  readonly run: Run | undefined;
  readonly error: Error | null;
  /** Oldest first, without gaps. */
  readonly events: readonly Progress[];
  readonly loadEarlier: () => void;
}

/** A run, which is read again whenever its stream of events brings news. */
export function useLiveRun(id: string): LiveRun {
  const [afterEvent, setAfterEvent] = useState<number>();
  const events = useEvents(id, afterEvent);
  const [newest, setNewest] = useState(0);
  const [revision, pace] = usePaced(newest);
  // An ended run has no stream, but can still be flagged.
  const { data, error, isFetching } = useRead('GetRun', { id }, { revision, poll: 5 * POLL_MS });
  pace(isFetching);
  const run = data?.run;
  const heard = events.at(-1)?.number ?? 0;
  if (run && heard > run.lastEvent && heard > newest) setNewest(heard);
  if (run && afterEvent === undefined) setAfterEvent(Math.max(0, run.lastEvent - EVENTS_AT_FIRST));
  return { run, error, events, loadEarlier: () => setAfterEvent(Math.max(0, (afterEvent ?? 0) - 5 * EVENTS_AT_FIRST)) };
}

function useEvents(id: string, afterEvent: number | undefined): readonly Progress[] {
  const [shown, setShown] = useState<readonly Progress[]>([]);
  useEffect(() => {
    if (afterEvent === undefined) return undefined;
    const events: Progress[] = [];
    let source: EventSource | undefined;
    let [hasNews, hasEnded, retryAtMs] = [false, false, 0];
    const close = (): void => {
      source?.close();
      source = undefined;
    };
    const open = (): void => {
      const query = new URLSearchParams({ id, afterEvent: String(events.at(-1)?.number ?? afterEvent) });
      source = new EventSource(`${ROUTES.WatchRun.path}?${query}`, {
        // The browser's own EventSource cannot send a header.
        fetch: (url, sent) => fetch(url, { ...sent, headers: { ...sent.headers, ...authorization() } }),
      });
      source.onmessage = ({ data }: MessageEvent<string>) => {
        const { progress } = JSON.parse(data) as WatchRunResponse;
        if (progress) hasNews = events.push(progress) > 0;
      };
      source.addEventListener('end', () => ((hasEnded = true), close()));
      source.onerror = () => ((retryAtMs = Date.now() + POLL_MS), close());
    };
    const tick = (): void => {
      // A browser has only six connections to a server, so a tab that is out of sight must not hold one.
      if (document.hidden) close();
      else if (!source && !hasEnded && Date.now() >= retryAtMs) open();
      if (hasNews) setShown([...events]);
      hasNews = false;
    };
    tick();
    const timer = setInterval(tick, BATCH_MS);
    return () => (clearInterval(timer), close());
  }, [id, afterEvent]);
  return shown;
}
