# Build from the root of the repository:
#   docker build -f deploy/Dockerfile -t otelcol-klogtrace .
# Or, with buildah and the Go of your machine:
#   make image
FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    make image-files IMAGE_FILES=/image

FROM scratch
COPY --from=build /image/ /
USER 65532:65532
ENTRYPOINT ["/otelcol-klogtrace"]
CMD ["--config", "/etc/klogtrace/collector.yaml"]
