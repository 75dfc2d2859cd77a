import type { ComponentChildren } from "preact";
import type { Answer, Question } from "../generated/chat";

interface Props {
  questions?: Question[];
  hidden: boolean;
  onSubmit(answers: Record<string, Answer>): void;
  /** The buttons. */
  children: ComponentChildren;
}

/** A gate's questions, if it has any. The kernel judges the answers. */
export function Questionnaire({ questions = [], hidden, onSubmit, children }: Props) {
  function submit(event: Event) {
    event.preventDefault();
    const data = new FormData(event.currentTarget as HTMLFormElement);
    const answers = questions.map(({ id }, index): [string, Answer] => [
      id,
      {
        option_ids: data.getAll(`option-${index}`) as string[],
        text: (data.get(`text-${index}`) as string) || null,
      },
    ]);
    onSubmit(Object.fromEntries(answers));
  }
  return (
    <form class="cs-stack" hidden={hidden} onSubmit={submit}>
      {questions.map(({ header, prompt, options, multiple, allow_freeform }, index) => (
        <fieldset class="cs-question">
          <legend dir="auto">
            {header && <span class="cs-badge">{header}</span>} {prompt}
          </legend>
          {options?.map(({ id, label, description }) => (
            <label>
              <input type={multiple ? "checkbox" : "radio"} name={`option-${index}`} value={id} />
              {label || id}
              {description && <span class="cs-note">{description}</span>}
            </label>
          ))}
          {(!options || allow_freeform) && (
            <input
              class="cs-input"
              name={`text-${index}`}
              dir="auto"
              aria-label={options ? `${prompt} (in your own words)` : prompt}
              placeholder={options ? "In your own words" : undefined}
            />
          )}
        </fieldset>
      ))}
      {children}
    </form>
  );
}
