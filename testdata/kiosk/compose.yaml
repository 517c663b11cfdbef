services:
  api:
    image: python-with-pytest
    init: true
    working_dir: /kiosk
    command: [python, -B, -m, api.main]
    ports: ["8000"]
    environment:
      DATABASE: /data/kiosk.db
    volumes:
      - data:/data
      - ./api:/kiosk/api:ro
      - ./tests:/kiosk/tests:ro
      - ./pyproject.toml:/kiosk/pyproject.toml:ro

volumes:
  data:
