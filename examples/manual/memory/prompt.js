import { specialist } from 'premise';
// #region shown
import { compileContext, memoryItems } from 'premise/context';
// #endregion

export const briefing = specialist({
  name: 'briefing',
  async run({ question }, context) {
    // #region shown
    const memory = context.memory('plant');
    const { records: window } = await memory.window();
    const { results: recalled } = await memory.recall(question, { candidates: true });
    const prompt = await compileContext(memoryItems({ window, recalled }), { budgetTokens: 2000, nowMs: Date.now() });
    // #endregion
    return prompt.text;
  },
});
