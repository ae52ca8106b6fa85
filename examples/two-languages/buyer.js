// A specialist that orders what the forecast says will be missing.
import { specialist, tool } from 'premise';

const SHOP = process.env.SHOP_URL ?? 'http://127.0.0.1:7450';

async function shop(kind, name, body) {
  const request = body && { method: 'POST', body: JSON.stringify(body) };
  const response = await fetch(`${SHOP}/${kind}/${encodeURIComponent(name)}`, request);
  if (!response.ok) throw new Error(`the shop answered ${response.status}`);
  return response.json();
}

const stock = tool({ name: 'shop.stock', run: ({ product }) => shop('stock', product) });

const order = tool({
  name: 'shop.order',
  effect: true,
  run: ({ product, quantity }, { idempotencyKey }) =>
    shop('orders', product, { key: idempotencyKey, product, quantity }),
  async reconcile(_, { idempotencyKey }) {
    const output = await shop('records', idempotencyKey);
    return output ? { found: true, output } : { found: false };
  },
  finalAfterMs: 60_000,
});

export const buyer = specialist({
  name: 'buyer',
  tools: [stock, order],
  async run({ demand }, { call }) {
    const ordered = {};
    for (const { product, high } of demand) {
      const quantity = high - (await call(stock, { product }));
      if (quantity > 0) ordered[product] = (await call(order, { product, quantity })).quantity;
    }
    return ordered;
  },
});
