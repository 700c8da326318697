import type { Journal } from "../../journal/append.js";
import type { JournalEvent } from "../../journal/events.js";
import type { Project } from "../../project/project.js";
import { sendNotification } from "./notify.js";

/** Appends events to the journal, and passes them to the project's `notify` command. */
export class EventRecorder {
  private readonly notifications: Promise<unknown>[] = [];

  constructor(
    private readonly project: Project,
    private readonly journal: Journal,
  ) {}

  record(event: JournalEvent): void {
    const { project, journal } = this;
    const entry = journal.append(event);
    if (!project.config.notify) return;
    const notification = sendNotification(project, entry, journal.batch);
    this.notifications.push(notification.then((text) => text && journal.append({ type: "notice", text })));
  }

  async waitForNotifications(): Promise<void> {
    await Promise.all(this.notifications);
  }
}
