FROM python:3.12-slim
WORKDIR /shop
CMD ["python", "-m", "uvicorn", "api.main:app", "--host", "0.0.0.0", "--port", "8000"]
COPY requirements.txt .
RUN pip install --no-cache-dir -r requirements.txt
COPY . .
