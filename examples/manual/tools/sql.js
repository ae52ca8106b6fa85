import { sqlTool } from 'premise/tools';

export const shop = sqlTool({ name: 'shop', description: 'It has orders(id, customer, total).', maxRows: 500 });
