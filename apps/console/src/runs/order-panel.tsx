import type { ReactNode } from 'react';
import type { CallSummary, OrderSummary, OrderTerms, Run } from '../api/generated';
import { useRead } from '../api/hooks';
import type { JsonText } from '../api/json-text';
import { setParams, useParams, wholeOf } from '../shell/links';
import { Badge } from '../ui/badge';
import { Facts, Section } from '../ui/facts';
import { budgetOf, cost, duration, sentence } from '../ui/format';
import { JsonView } from '../ui/json-view';
import { usePaced } from '../ui/paced';
import { Panel } from '../ui/page';
import { Problem } from '../ui/states';
import { CallDialog } from './call-dialog';
import { Output } from './output';
import { nameOfOrder } from './timeline-tab';

export function OrderPanel({ run, number }: { run: Run; number: number }): ReactNode {
  const call = wholeOf(useParams()('call'));
  const [revision, pace] = usePaced(run.lastEvent);
  const { data, error, isFetching } = useRead('GetWorkOrder', { id: run.id, order: number }, { revision });
  pace(isFetching);
  const { summary, terms, input, output, evidence, files = [], calls = [] } = data?.order ?? {};
  const title = `Work order ${number}${summary ? `: ${nameOfOrder(summary)}` : ''}`;
  return (
    <Panel label="Work order" title={title} width={380} onClose={() => setParams({ order: '', call: '' })}>
      <Problem error={error} />
      {summary && terms && (
        <>
          <p className="row dim small">
            <Badge status={summary.status} />
            {cost(summary.usage)}
          </p>
          <Contract terms={terms} files={files} />
          <Section title="Calls">
            {calls.length > 0 && (
              <div>
                {calls.map((each) => (
                  <CallRow key={each.number} call={each} />
                ))}
              </div>
            )}
          </Section>
          <Section title="Versions">
            <Facts
              of={Object.fromEntries(
                Object.entries({ plan: summary.planVersion, ...summary.versions }).map(([part, version]) => [
                  sentence(part),
                  version,
                ]),
              )}
            />
          </Section>
          <Attempts attempts={summary.attempts} />
          <Section title="Input">{input && <JsonView json={input} />}</Section>
          <Section title="Output">{output && <Output json={output} input={input} />}</Section>
          <Section title="Evidence">{evidence && <JsonView json={evidence} />}</Section>
        </>
      )}
      {call && <CallDialog request={{ id: run.id, order: number, call }} onClose={() => setParams({ call: '' })} />}
    </Panel>
  );
}

function Contract({ terms, files }: { terms: OrderTerms; files: readonly string[] }): ReactNode {
  const conditions = (sources: readonly string[]): ReactNode =>
    sources.map((source, at) => (
      <p key={at}>
        <code>{source}</code>
      </p>
    ));
  const schema = (title: string, json: JsonText | undefined): ReactNode =>
    json && (
      <details className="small">
        <summary>{title}</summary>
        <JsonView json={json} />
      </details>
    );
  return (
    <Section title="Contract">
      <Facts
        of={{
          Objective: terms.objective,
          Tools: terms.tools.join(', '),
          Delegates: terms.delegates.join(', '),
          'May hand to': terms.handoffs.join(', '),
          Files: files.join(', '),
          Budget: budgetOf(terms.budget),
          'Complete when': conditions(terms.completeWhen),
          Expects: conditions(terms.expect),
          'Time limit': terms.timeoutMs && duration(terms.timeoutMs),
          Retries: String(terms.retries),
        }}
      />
      {schema('The schema that its step asks of the output', terms.outputSchema)}
      {schema('The schema that its assignee promises', terms.contractSchema)}
    </Section>
  );
}

function CallRow({ call: { number, tool, outcome, usage, versions } }: { call: CallSummary }): ReactNode {
  return (
    <button className="list-item brief" onClick={() => setParams({ call: number })}>
      <span className="clip grow call-name">
        {versions?.model ? `Prompt to ${versions.model}` : tool || 'Journal entry'}
      </span>
      {outcome !== 'recorded' && <Badge status={outcome} tone={outcome === 'unknown' ? 'doubt' : 'bad'} />}
      <span className="dim small number">{cost(usage)}</span>
    </button>
  );
}

function Attempts({ attempts }: Pick<OrderSummary, 'attempts'>): ReactNode {
  return (
    <Section title="Attempts">
      {attempts.map(({ number, offeredAtMs, claimedAtMs, endedAtMs, reason }, at) => (
        <p key={at} className="small">
          <b>{number}.</b>{' '}
          {endedAtMs
            ? `Took ${duration(endedAtMs - (claimedAtMs || offeredAtMs))}`
            : claimedAtMs
              ? 'With a worker'
              : 'On offer'}
          {claimedAtMs > 0 && `, after ${duration(claimedAtMs - offeredAtMs)} in the queue`}.{' '}
          {sentence(reason?.message ?? '')}
        </p>
      ))}
    </Section>
  );
}
