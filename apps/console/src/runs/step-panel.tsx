import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Run } from '../api/generated';
import { useRead } from '../api/hooks';
import { setParams, whyLink } from '../shell/links';
import { Badge, toneOf } from '../ui/badge';
import { Facts, Section } from '../ui/facts';
import { cost, sentence } from '../ui/format';
import { JsonView } from '../ui/json-view';
import { usePaced } from '../ui/paced';
import { Panel } from '../ui/page';
import { Problem } from '../ui/states';
import { Output } from './output';
import { pathOf, useChosenPlan, usePlan } from './plans';
import { Asks, Effects } from './run-panel';
import { nameOfOrder } from './timeline-tab';

const MOST_SHOWN = 50;

export function StepPanel({ run, path }: { run: Run; path: string }): ReactNode {
  const { child, chosen } = useChosenPlan(run);
  const planned = usePlan(run, child, chosen).data?.plan?.steps.find(({ id }) => pathOf(child, id) === path);
  const latest = run.steps.find(({ id }) => id === path);
  // If a later version has a step of this id, the run has only that one.
  const step = latest && latest.planVersion <= (chosen?.version ?? 0) ? latest : undefined;
  const status = step?.status ?? planned?.status;
  const [revision, pace] = usePaced(run.lastEvent);
  const { data, error, isFetching } = useRead(
    'ListWorkOrders',
    { id: run.id, stepId: path, pageSize: MOST_SHOWN },
    { revision },
  );
  pace(isFetching);
  const last = data?.orders.findLast(({ purpose, item }) => purpose === 'step' && item === undefined);
  const input = useRead('GetWorkOrder', step && last && { id: run.id, order: last.number }).data?.order?.input;
  const isUnder = (each: string): boolean =>
    each.startsWith(path) && /^(?:\[\d+\])?(?:\/[^/]+)?$/.test(each.slice(path.length));
  return (
    <Panel label="Step" title={path} width={380} onClose={() => setParams({ step: '', child })}>
      <p className="row">
        {status ? <Badge status={status} /> : <span className="dim">This plan has no such step.</span>}
        <span className="grow" />
        {step && <Link href={whyLink({ kind: 'work_result', owner: run.id, id: path })}>What it rests on</Link>}
      </p>
      {step?.reason?.message && (
        <p className={`notice prose ${toneOf(step.status)}`}>{sentence(step.reason.message)}</p>
      )}
      <Asks run={run} stepId={path} />
      <Section title="Output">{step?.output && <Output json={step.output} input={input} />}</Section>
      <Section title="Input">{input && <JsonView json={input} />}</Section>
      <Facts
        of={{
          By: planned?.assignee,
          Needs: planned?.needs.join(', '),
          Assumes: planned?.assumes.join(', '),
          When: planned?.when,
          Cost: cost(step?.usage),
        }}
      />
      <Section title="Work orders">
        <Problem error={error} />
        <div>
          {data?.orders.map((order) => (
            <button key={order.number} className="list-item brief" onClick={() => setParams({ order: order.number })}>
              <span className="clip grow">
                {order.number}. {nameOfOrder(order)}, in plan {order.planVersion}
              </span>
              <Badge status={order.status} />
            </button>
          ))}
        </div>
        {data?.orders.length === 0 && <p className="dim">None.</p>}
        {data?.nextPageToken && <p className="dim small">The timeline has the rest.</p>}
      </Section>
      <Section title="Its own plans">
        {run.children
          .filter((each) => isUnder(each.path))
          .slice(0, MOST_SHOWN)
          .map((each) => (
            <button
              key={each.path}
              className="list-item brief"
              onClick={() => setParams({ child: each.path, step: '', plan: '', tab: '' })}
            >
              <span className="clip grow">{each.path}</span>
              <Badge status={each.status} />
            </button>
          ))}
      </Section>
      <Effects run={run} title="Effects" only={({ stepId }) => stepId === path} />
      <Section title="Handoffs">
        {step?.handoffs.map(({ from, to, note }, at) => (
          <p key={at}>
            <b>
              {from} → {to || 'a person'}
            </b>{' '}
            {note}
          </p>
        ))}
      </Section>
      <Section title="Evidence">{step?.evidence && <JsonView json={step.evidence} />}</Section>
      <Section title="Proposed effects">{step?.proposal && <JsonView json={step.proposal} />}</Section>
    </Panel>
  );
}
