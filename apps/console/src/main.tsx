import '@fontsource-variable/inter/wght.css';
import './shell/base.css';
import { Session } from './shell/session';
import './shell/shell.css';
import './ui/ui.css';
import { QueryClientProvider } from '@tanstack/react-query';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { queryClient } from './api/hooks';
import { App } from './shell/app';

createRoot(document.getElementById('root')!).render(
  <StrictMode>
    <QueryClientProvider client={queryClient}>
      <Session>
        <App />
      </Session>
    </QueryClientProvider>
  </StrictMode>,
);
