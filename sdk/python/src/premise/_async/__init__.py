"""The public classes, for asyncio. `npm run generate` derives `premise._sync` from them."""
