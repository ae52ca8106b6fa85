import { ListTree } from 'lucide-react';
import type { ReactNode } from 'react';
import type { OrderSummary, Run } from '../api/generated';
import { useRead } from '../api/hooks';
import { setParams, useParams } from '../shell/links';
import { Badge, toneOf } from '../ui/badge';
import { cost, duration } from '../ui/format';
import { usePaced } from '../ui/paced';
import { Empty, Pending } from '../ui/states';
import { useNow } from '../ui/time';
import { VirtualList } from '../ui/virtual-list';

const PAGE = 1_000;

/** "book[2]", "planner", or "compensation of book". */
export function nameOfOrder({ purpose, stepId, item }: OrderSummary): string {
  const step = `${stepId}${item === undefined ? '' : `[${item}]`}`;
  if (purpose === 'step') return step;
  return step ? `${purpose} of ${step}` : purpose;
}

export function TimelineTab({ run }: { run: Run }): ReactNode {
  const param = useParams();
  const [revision, pace] = usePaced(run.lastEvent);
  const { data, error, isFetching } = useRead(
    'ListWorkOrders',
    { id: run.id, pageSize: PAGE, pageToken: param('page') },
    { revision },
  );
  pace(isFetching);
  const nowMs = useNow(run.endedAtMs ? undefined : 1_000);
  if (!data) return <Pending error={error} />;
  const { orders, nextPageToken } = data;
  if (!orders[0]) {
    return (
      <Empty icon={ListTree} title="No work has been ordered">
        <p>Each step that starts, and each request for a plan, appears here.</p>
      </Empty>
    );
  }
  const fromMs = orders[0].orderedAtMs;
  const toMs = Math.max(
    fromMs + 1,
    ...orders.map((order) => order.endedAtMs || Math.max(order.orderedAtMs, run.endedAtMs || nowMs)),
  );
  return (
    <>
      <div className="order-row run-columns" aria-hidden>
        <span>Work order</span>
        <span>Status</span>
        <span className="row scale">
          <span className="grow">0</span>
          {duration(toMs - fromMs)}
        </span>
        <span>Took and cost</span>
      </div>
      <VirtualList label="Work orders" items={orders} rowHeight={52} keyOf={({ number }) => number}>
        {(order) => <OrderRow {...{ order, fromMs, toMs }} isSelected={param('order') === String(order.number)} />}
      </VirtualList>
      {(nextPageToken || param('page')) && (
        <p className="list-foot row dim small">
          Work orders {orders[0].number.toLocaleString()} to {orders.at(-1)?.number.toLocaleString()}.
          {param('page') && (
            <button className="inline" onClick={() => setParams({ page: '' })}>
              The first
            </button>
          )}
          {nextPageToken && (
            <button className="inline" onClick={() => setParams({ page: nextPageToken })}>
              The next
            </button>
          )}
        </p>
      )}
    </>
  );
}

function OrderRow(props: { order: OrderSummary; fromMs: number; toMs: number; isSelected: boolean }): ReactNode {
  const { order, fromMs, toMs, isSelected } = props;
  const { number, status, orderedAtMs, endedAtMs, attempts, versions } = order;
  const place = (startMs: number, endMs: number): object => ({
    left: `${(100 * (startMs - fromMs)) / (toMs - fromMs)}%`,
    width: `${(100 * ((endMs || toMs) - startMs)) / (toMs - fromMs)}%`,
  });
  const notes = [
    versions?.contract || order.assignee,
    versions?.model,
    attempts.length > 1 && `${attempts.at(-1)?.number} attempts`,
  ];
  return (
    <button
      className="list-item order-row"
      aria-current={isSelected}
      onClick={() => setParams({ order: number, call: '' })}
    >
      <span className="lines">
        <b className="clip">{nameOfOrder(order)}</b>
        <span className="clip dim small">{notes.filter(Boolean).join(' · ')}</span>
      </span>
      <Badge status={status} />
      <span className={`track ${toneOf(status)}`}>
        <i style={place(orderedAtMs, endedAtMs)} />
        {attempts.map((attempt, at) => (
          <i
            key={at}
            className={attempt.reason ? 'attempt bad' : 'attempt'}
            style={place(attempt.claimedAtMs || attempt.offeredAtMs, attempt.endedAtMs)}
          />
        ))}
      </span>
      <span className="lines dim small number">
        <span>{duration((endedAtMs || toMs) - orderedAtMs)}</span>
        <span className="clip">{cost(order.usage)}</span>
      </span>
    </button>
  );
}
