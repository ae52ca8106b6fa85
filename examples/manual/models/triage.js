import { specialist } from 'premise';
import { callModel } from 'premise/agents';

export const triage = specialist({
  name: 'triage',
  async run({ mail }, context) {
    const { value } = await callModel(context, {
      name: 'triage',
      items: [
        { id: 'rules', role: 'system', text: 'Say whether the mail is urgent.', trusted: true, required: true },
        { id: 'mail', text: mail, required: true, truncatable: true },
      ],
      output: { type: 'object', required: ['urgent'], properties: { urgent: { type: 'boolean' } } },
    });
    return value;
  },
});
