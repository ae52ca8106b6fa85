FROM python:3.13-slim
WORKDIR /app
COPY requirements.txt ./
COPY vendor vendor
RUN pip install --no-cache-dir -r requirements.txt
COPY . .
ENV PYTHONUNBUFFERED=1 PYTHONDONTWRITEBYTECODE=1 HOME=/tmp
USER 1000:1000
CMD ["python", "-m", "premise", "worker", "agent.py"]
