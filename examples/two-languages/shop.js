// A shop with made-up sales. It takes every order that it is sent, even one that it has had before.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';

const WEEK = [0.8, 0.9, 0.9, 1, 1.2, 1.5, 0.7];
const PRODUCTS = new Map([
  ['tea', { daily: 20, stock: 40 }],
  ['coffee', { daily: 50, stock: 100 }],
]);

/** `hear` is told of each request once the shop has acted on it. The answer waits for it. */
export function createShop(hear) {
  const records = new Map();
  return createServer(async (request, response) => {
    const [, kind, name] = request.url.split('/');
    const product = PRODUCTS.get(name);
    let answer = null;
    if (kind === 'records') answer = records.get(name) ?? null;
    else if (!product) response.statusCode = 404;
    else if (kind === 'stock') answer = product.stock;
    else if (kind === 'sales')
      answer = Array.from({ length: 56 }, (_, day) => product.daily * WEEK[day % 7] + ((day * 3) % 5) - 2);
    else if ((answer = await json(request).catch(() => null))) records.set(answer.key, answer);
    else response.statusCode = 400;
    await hear(`${request.method} ${request.url}`);
    response.end(JSON.stringify(answer));
  });
}

if (import.meta.url === pathToFileURL(process.argv[1]).href) createShop(console.log).listen(7450, '127.0.0.1');
