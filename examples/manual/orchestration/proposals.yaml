goal: Save the better of two drafts
steps:
  # region shown
  - { id: drafts, specialist: editor, forEach: [short, long], input: '${item}', tools: [files.write], isolated: true }
  - { id: apply, commit: drafts, choose: '${steps.drafts[0].score > steps.drafts[1].score ? 0 : 1}' }
  # endregion
