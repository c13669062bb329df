# From the root of the repository: docker build -f deploy/Dockerfile -t stepwell:0.1.0 .
FROM python:3.11-slim AS build
WORKDIR /src
COPY . .
RUN python -m venv /opt/stepwell \
    && /opt/stepwell/bin/pip install --no-cache-dir -c constraints.txt .

FROM python:3.11-slim
COPY --from=build /opt/stepwell /opt/stepwell
ENV PATH=/opt/stepwell/bin:$PATH
RUN groupadd --gid 10001 stepwell && useradd --uid 10001 --gid 10001 --no-create-home stepwell
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
ENTRYPOINT ["stepwell"]
CMD ["--help"]
