TOOLS := $(CURDIR)/bin/tools
# The flags that ocb builds with, so that all programs share one build cache.
BUILD := CGO_ENABLED=0 go build -trimpath

# The version of a plain clone. Name another for a release: make release VERSION=1.2.3
VERSION := $(shell sed -n 's/^  version: //p' builder-config.yaml)
LDFLAGS := -X github.com/klogtrace/klogtrace/internal/version.version=$(VERSION)
# ocb takes any key of its manifest from the environment.
OCB := env dist.version=$(VERSION) $(TOOLS)/builder --config builder-config.yaml

IMAGE := otelcol-klogtrace:$(VERSION)
IMAGE_FILES := bin/image
CA_CERTIFICATES := /etc/ssl/certs/ca-certificates.crt

.PHONY: all klogtrace collector collector-source image image-files release generate test e2e bench jaeger

all: klogtrace collector

klogtrace:
	$(BUILD) -ldflags '$(LDFLAGS)' -o bin/klogtrace ./cmd/klogtrace

collector: $(TOOLS)/builder
	$(OCB) --ldflags '-s -w $(LDFLAGS)'
	mv dist/otelcol-klogtrace bin/otelcol-klogtrace

collector-source: $(TOOLS)/builder
	$(OCB) --skip-compilation

# The files in bin/ take the place of the Dockerfile's first stage, so nothing is pulled.
image: image-files
	buildah build --file deploy/Dockerfile --build-context build=bin --pull-never --tag $(IMAGE) deploy

image-files: klogtrace collector
	rm -rf $(IMAGE_FILES)
	install -d -m 1777 $(IMAGE_FILES)/tmp
	install -m 755 bin/klogtrace bin/otelcol-klogtrace $(IMAGE_FILES)
	install -D -m 644 $(CA_CERTIFICATES) $(IMAGE_FILES)/etc/ssl/certs/ca-certificates.crt
	install -D -m 644 examples/span-metrics.yaml $(IMAGE_FILES)/examples/span-metrics.yaml

# Writes archives and checksums to bin/release. It needs no tag, and publishes nothing.
release:
	PATH="$(TOOLS):$$PATH" VERSION=$(VERSION) goreleaser release --snapshot --clean

generate: $(TOOLS)/mdatagen
	PATH="$(TOOLS):$$PATH" go generate ./...

test:
	go test ./...

# Needs the programs that .ci/install puts into bin/tools. The tests run built
# programs, which Go's test cache does not watch, hence -count.
e2e: klogtrace collector
	cd e2e && KLOGTRACE_BIN=$(CURDIR)/bin go test -count=1 -timeout 30m -v ./...

bench: klogtrace collector
	go run ./bench

jaeger: $(TOOLS)/jaeger

$(TOOLS)/jaeger: tools/jaeger/go.mod
	cd tools/jaeger && $(BUILD) -o $@ github.com/jaegertracing/jaeger/cmd/jaeger
	touch $@

$(TOOLS)/builder $(TOOLS)/mdatagen: tools/go.mod
	cd tools && $(BUILD) -o $@ go.opentelemetry.io/collector/cmd/$(@F)
	touch $@
