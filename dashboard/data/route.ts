import { useEffect, useState } from "preact/hooks";

/** The page's route. It is stored in the URL fragment, so Back, reload and bookmarks work. */
export interface Route {
  /** Missing while the page follows the latest batch. */
  batch?: string;
  view?: string;
  task?: string;
  tab?: string;
}

const getCurrentRoute = (): Route => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export const formatHref = (route: Route): string =>
  `#${new URLSearchParams(Object.entries(route).filter(([, value]) => value))}`;

export function navigate(change: Route): void {
  location.hash = formatHref({ ...getCurrentRoute(), ...change });
}

export function useRoute(): Route {
  const [route, setRoute] = useState(getCurrentRoute);
  useEffect(() => {
    const update = (): void => setRoute(getCurrentRoute());
    addEventListener("hashchange", update);
    update();
    return () => removeEventListener("hashchange", update);
  }, []);
  return route;
}
