// What the worker serves in the mix.
import { callModel } from '#lib/agents/index.js';
import { specialist, tool } from '#lib/sdk/index.js';

export const write = specialist<{ letter: string; notes: unknown }, string>({
  name: 'write',
  // It mostly waits for its model, so every run may have a slot.
  slots: Number(process.env.WRITE_SLOTS),
  async run({ letter, notes }, context) {
    const items = [
      {
        id: 'rules',
        role: 'system' as const,
        text: 'Answer the letter from the notes.',
        trusted: true,
        required: true,
      },
      { id: 'letter', text: letter, required: true },
      { id: 'notes', text: JSON.stringify(notes), required: true },
    ];
    return (await callModel(context, { name: 'write', items })).text;
  },
});

export const send = tool<{ letter: string; answer: string }, string>({
  name: 'send',
  effect: true,
  run: ({ letter, answer }) => `${answer}\n\n${letter}`,
});
