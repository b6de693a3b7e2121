# Two afterdraw servers behind a proxy, on PostgreSQL. docs/operators.md has the steps.
services:
  first: &server
    build: .
    restart: unless-stopped
    stop_grace_period: 30s
    environment:
      AFTERDRAW_DATABASE_URL: postgresql://afterdraw@postgres/afterdraw
      AFTERDRAW_PUBLIC_URL: ${AFTERDRAW_PUBLIC_URL:-http://127.0.0.1:8000}
      PGPASSWORD: &password ${POSTGRES_PASSWORD:?choose one and put it in .env}
    volumes:
      - key:/data # the signing key and the owner's token, which the servers share
    depends_on:
      postgres:
        condition: service_healthy

  second: *server

  proxy:
    image: nginx:stable
    restart: unless-stopped
    ports:
      - 127.0.0.1:8000:8000
    configs:
      - source: proxy
        target: /etc/nginx/conf.d/default.conf
    depends_on:
      first: &ready
        condition: service_healthy
        restart: true # nginx looks up the servers' addresses only when it starts
      second: *ready

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: afterdraw
      POSTGRES_PASSWORD: *password
    volumes:
      - data:/var/lib/postgresql/data
    healthcheck:
      # Over TCP: while it sets itself up, the image runs a passing server on its socket only.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=afterdraw]
      interval: 2s
      retries: 30

configs:
  proxy:
    content: |
      upstream afterdraw {
        server first:8000;
        server second:8000;
        keepalive 64;
      }
      server {
        listen 8000;
        access_log off;            # paths hold sign-in codes
        error_log stderr crit;     # and so do its reports of a failed request
        client_max_body_size 0;    # the servers have their own limits, and explain them
        location / {
          proxy_pass http://afterdraw;
          proxy_http_version 1.1;
          proxy_set_header Connection "";
          proxy_set_header Host $$http_host;
          proxy_request_buffering off;
          proxy_connect_timeout 2s;
          proxy_read_timeout 330s; # past the longest wait for a label
        }
      }

volumes:
  data:
  key:
