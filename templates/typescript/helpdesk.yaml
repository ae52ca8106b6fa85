# yaml-language-server: $schema=__SCHEMAS__/agent.schema.json
name: helpdesk
description: Answers a customer, with a language model and the tools of agent.ts.
instructions: Look the order up. Refund its total only if it is lost. Then tell the customer what you did.
tools: [look_up, refund]
budget: { tokens: 20000 }
