# One image for every service and for the command. From the repository's root:
#   docker build --file deploy/Dockerfile --tag premise:0.1.0 .
ARG NODE_IMAGE=node:24-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /build
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
# The image gets what the npm package has, with the dependencies of the lockfile.
RUN npm pack --silent && tar --extract --file premise-*.tgz && cp package-lock.json package
WORKDIR /build/package
RUN npm ci --omit=dev --ignore-scripts --no-audit --no-fund \
  && find node_modules -type f \( -name '*.map' -o -name '*.d.ts' -o -name '*.d.[cm]ts' \) -delete

FROM ${NODE_IMAGE}
COPY --from=build /build/package /opt/premise
# With the second link, a module anywhere in the image can import 'premise'.
RUN ln -s /opt/premise/dist/apps/cli/main.js /usr/local/bin/premise \
  && mkdir /node_modules && ln -s /opt/premise /node_modules/premise
# Nothing is written outside /tmp, so the root file system may be read-only.
ENV NODE_ENV=production HOME=/tmp
USER 1000:1000
WORKDIR /tmp
EXPOSE 7440 7441
ENTRYPOINT ["premise"]
CMD ["--help"]
