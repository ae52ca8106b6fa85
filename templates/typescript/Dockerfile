FROM node:24-slim
WORKDIR /app
COPY package*.json ./
COPY vendor vendor
RUN npm install --omit=dev --no-audit --no-fund
COPY . .
ENV NODE_ENV=production HOME=/tmp
USER 1000:1000
CMD ["node_modules/.bin/premise", "worker", "agent.ts", "helpdesk.yaml"]
