// Serves one of the two services over HTTP/2.
import { serve } from '@restatedev/restate-sdk';
import { counter, tools } from './restate-services.js';

const [name, port] = process.argv.slice(2);
await serve({ services: [name === 'tools' ? tools : counter], port: Number(port) });
console.log('ready');
